add_executable(simctl simctl.c truth.c)
target_link_libraries(simctl PRIVATE gpuring_sim_board)

# The model comes before libc, as if preloaded. Expected values are from the kernel's interface.
add_library(sim_rig OBJECT rig.c)
target_link_libraries(sim_rig PUBLIC gpuring_sim_board gpuring-sim PkgConfig::CMOCKA)
add_unit_test(sim_files sim_rig)
add_unit_test(sim_panfrost sim_rig)
add_unit_test(sim_msm_stream sim_rig)
add_unit_test(sim_msm_submit sim_rig)
