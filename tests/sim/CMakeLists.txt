add_executable(simctl simctl.c truth.c)
target_link_libraries(simctl PRIVATE gpuring_sim_board)
