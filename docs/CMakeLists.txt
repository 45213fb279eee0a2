# `ninja counters-page` rewrites counters.md from the catalog; the test fails until that is done.
add_executable(counters_page counters_page.c)
target_link_libraries(counters_page PRIVATE gpuring_catalog)
set_target_properties(counters_page PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(counters-page COMMAND counters_page > ${CMAKE_CURRENT_SOURCE_DIR}/counters.md)
add_test(NAME counters_page_is_current COMMAND sh -c
	"$<TARGET_FILE:counters_page> | diff -u '${CMAKE_CURRENT_SOURCE_DIR}/counters.md' -")

foreach(section 1 5 8)
	install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section}
		FILES_MATCHING PATTERN *.${section})
endforeach()
install(DIRECTORY ./ DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN *.md
	PATTERN *.png PATTERN man EXCLUDE)
