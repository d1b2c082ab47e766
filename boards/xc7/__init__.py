"""The open flow for Xilinx 7-series FPGAs."""
