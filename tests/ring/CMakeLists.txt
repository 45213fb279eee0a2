add_unit_test(formula gpuring_catalog)
add_unit_test(ring gpuring_ring)
add_unit_test(stress gpuring_ring)
