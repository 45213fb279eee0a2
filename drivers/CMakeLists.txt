pkg_check_modules(LIBDRM REQUIRED IMPORTED_TARGET GLOBAL libdrm)

add_library(gpuring_drivers STATIC node.c probe.c source.c table.c panfrost/clock.c panfrost/dump.c
	panfrost/fields.c panfrost/panfrost.c)
target_link_libraries(gpuring_drivers PUBLIC gpuring_base gpuring_catalog PkgConfig::LIBDRM)
# Adding up a dump is the sampler's inner loop, and -O2 alone leaves it scalar under gcc.
set_source_files_properties(panfrost/dump.c PROPERTIES COMPILE_OPTIONS "-O2;-ftree-vectorize")
set_source_files_properties(msm/records.c msm/tally.c PROPERTIES COMPILE_OPTIONS -O2)

add_subdirectory(msm)
add_subdirectory(usage)
