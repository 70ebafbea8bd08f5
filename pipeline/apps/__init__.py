"""What users run beside a batch: review, prior authorization, the server, and offline installs."""
