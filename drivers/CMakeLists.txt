pkg_check_modules(LIBDRM REQUIRED IMPORTED_TARGET GLOBAL libdrm)

add_library(gpuring_drivers STATIC node.c probe.c source.c table.c panfrost/clock.c panfrost/dump.c
	panfrost/fields.c panfrost/panfrost.c)
target_link_libraries(gpuring_drivers PUBLIC gpuring_base gpuring_catalog PkgConfig::LIBDRM)
# The sampler's inner loops.
set_source_files_properties(msm/records.c msm/tally.c panfrost/dump.c PROPERTIES COMPILE_OPTIONS -O2)

add_subdirectory(msm)
add_subdirectory(usage)
