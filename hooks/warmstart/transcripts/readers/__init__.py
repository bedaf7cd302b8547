"""Read each agent's transcript format, and report its events in order to a `Recorder`."""
