install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
foreach(program gpuring gpuring-exporter gpuring-sampler)
	install(FILES gpuring.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
		RENAME ${program})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gpuring project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
	"A sampler reads the GPU's counters, clock, temperature and per-process load. Members of
the group gpuring can watch them live or record them as Perfetto traces or JSON lines.
Includes the client library and its headers.")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(control_files postinst postrm prerm shlibs triggers)

# Listed here, because dpkg-shlibdeps knows only the build machine's own architecture.
include(CheckTypeSize)
set(CMAKE_EXTRA_INCLUDE_FILES features.h)
set(CMAKE_REQUIRED_QUIET ON)
check_type_size("char[__GLIBC_MINOR__]" GLIBC_MINOR BUILTIN_TYPES_ONLY)
set(depends "libc6 (>= 2.${GLIBC_MINOR})" libdrm2 zlib1g "systemd | systemd-sysusers")
if(NOT GPURING_MINIMAL)
	list(APPEND depends libjson-c5 liburing2 libncursesw6 libtinfo6)
	list(APPEND control_files conffiles)
endif()
list(TRANSFORM control_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/
	OUTPUT_VARIABLE CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, perfetto")

include(CPack)
