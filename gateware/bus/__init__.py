"""The bus interface of the peripherals, and its clock-domain crossings."""
