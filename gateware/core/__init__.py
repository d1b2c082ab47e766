"""The microcoded core: sequencer, datapath, register file and scalar reader."""
