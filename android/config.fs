# Any free ids from the vendor range, 5000 to 5999, will do.

# The group that may read GPU counters.
[AID_VENDOR_GPURING]
value: 5470

[AID_VENDOR_GPURING_SAMPLER]
value: 5471

[AID_VENDOR_GPURING_EXPORTER]
value: 5472
