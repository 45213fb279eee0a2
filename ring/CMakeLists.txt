add_library(gpuring_reader OBJECT cause.c cursor.c description.c link.c list.c projection.c
	reader.c ring.c rows.c)

add_library(gpuring_ring STATIC writer.c $<TARGET_OBJECTS:gpuring_reader>)
target_link_libraries(gpuring_ring PUBLIC gpuring_base gpuring_catalog)

add_library(libgpuring SHARED $<TARGET_OBJECTS:gpuring_reader>)
add_library(gpuring::gpuring ALIAS libgpuring)
target_link_libraries(libgpuring PRIVATE gpuring_base gpuring_catalog)
target_link_options(libgpuring PRIVATE
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libgpuring.map)
target_include_directories(libgpuring INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
	$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(libgpuring PROPERTIES OUTPUT_NAME gpuring EXPORT_NAME gpuring
	VERSION 0.1.0 SOVERSION 0 PUBLIC_HEADER gpuring.h)
install(TARGETS libgpuring EXPORT gpuring)

configure_file(gpuring.pc.in gpuring.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpuring.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(gpuring-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpuring FILE gpuring-config.cmake NAMESPACE gpuring::
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpuring)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpuring-config-version.cmake
	DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gpuring)
