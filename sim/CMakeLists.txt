include(CheckSymbolExists)

set(model_sources model/adreno.c model/drm.c model/fdinfo.c model/live.c model/msm.c
	model/msm_configure.c model/msm_packets.c model/msm_stream.c model/msm_submit.c
	model/panfrost.c model/state.c model/timeline.c)
# A dump's loops should cost a benchmark as little as they can.
set_source_files_properties(model/panfrost.c PROPERTIES COMPILE_OPTIONS -O3)

# Never sanitised, so that it can be preloaded into programs that are not.
add_library(gpuring-sim SHARED ${model_sources} preload/attach.c preload/descriptors.c
	preload/paths.c)
check_symbol_exists(__GLIBC__ features.h HAVE_GLIBC)
if(HAVE_GLIBC)
	target_sources(gpuring-sim PRIVATE preload/fortified.c)
endif()
target_compile_options(gpuring-sim PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE
	-fno-delete-null-pointer-checks)
target_link_options(gpuring-sim PRIVATE -fno-sanitize=all)
target_link_libraries(gpuring-sim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gpuring-sim PROPERTIES
	LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gpuring)
install(TARGETS gpuring-sim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuring)

add_library(gpuring_sim_board STATIC ${model_sources} adreno_rates.c assembly.c board.c boards.c
	mali_rates.c procfs.c rates.c settings.c sysfs.c tree.c workloads.c)
target_compile_definitions(gpuring_sim_board PRIVATE
	SIM_LIBRARY_FROM_PROGRAM="${BIN_TO_LIB}/gpuring/libgpuring-sim.so")
target_link_libraries(gpuring_sim_board PUBLIC gpuring_base gpuring_catalog Threads::Threads)
add_dependencies(gpuring_sim_board gpuring-sim)

if(GPURING_MINIMAL)
	target_sources(gpuring_sim_board PRIVATE no_replay.c)
else()
	target_sources(gpuring_sim_board PRIVATE bundle_board.c bundle_capture.c bundle_replay.c)
	target_link_libraries(gpuring_sim_board PRIVATE gpuring_ring PkgConfig::JSON_C m)
endif()
