"""The XML format of Physix, with the additions that its specification asks for."""
