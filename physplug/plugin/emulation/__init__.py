"""Stand-ins for features that several engines lack, a module each."""
