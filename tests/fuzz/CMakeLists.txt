# One libFuzzer program for each parser that gpuring has of its own. `ctest` runs each briefly from a
# fixed seed, and scripts/fuzz for as long as asked.
if(NOT GPURING_SANITIZE)
	return()
endif()

function(add_fuzzer name)
	add_executable(fuzz_${name} ${name}.c)
	target_link_libraries(fuzz_${name} PRIVATE ${ARGN} m)
	target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
	add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=20000 -close_fd_mask=2)
endfunction()

add_fuzzer(attach_request gpuring_sampling)
add_fuzzer(application_ring gpuring_outputs)
add_fuzzer(fdinfo gpuring_drivers)
add_fuzzer(msm_stream gpuring_drivers)
add_fuzzer(traced_frames gpuring_outputs)
add_fuzzer(recording gpuring_cli)
