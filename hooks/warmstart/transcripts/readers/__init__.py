"""One reader for each agent. Each tells a `Recorder` what happened, in order."""
