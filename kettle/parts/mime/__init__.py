"""The inside of an email, for `kettle.parts.mail`. No lesson needs you to read these files."""
