# Everything but the process and its privileges, so that tests can drive it in simulated time.
add_library(gpuring_sampling STATIC alarm.c connection.c demand.c feeds.c inventory.c pump.c subscriber.c)
target_link_libraries(gpuring_sampling PUBLIC gpuring_drivers gpuring_ring Threads::Threads)

add_executable(gpuring-sampler host.c keeper.c main.c sandbox.c server.c switches.c)
target_link_libraries(gpuring-sampler PRIVATE gpuring_sampling gpuring_config)
install(TARGETS gpuring-sampler)
