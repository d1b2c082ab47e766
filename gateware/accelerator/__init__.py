"""The accelerator's peripherals: controller, key store and register maps."""
