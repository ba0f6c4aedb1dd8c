"""NI modules, through nidaqmx. Only `config` loads without importing it."""
