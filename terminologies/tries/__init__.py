"""Sets of terms or codes as token tries, to decode under."""
