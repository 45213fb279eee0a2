# Include this from BoardConfig.mk.
GPURING_ANDROID_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

BOARD_VENDOR_SEPOLICY_DIRS += $(GPURING_ANDROID_DIR)/sepolicy
TARGET_FS_CONFIG_GEN += $(GPURING_ANDROID_DIR)/config.fs
