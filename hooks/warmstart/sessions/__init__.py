"""Record what each agent session changed, and work out what it has not handed off."""
