# What the conformance suite requires and this server does not offer. An entry that passes is an error.
server:
  # A tool cannot ask the client for anything during a call.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Tools log through `tracing`. The protocol's logging is deprecated in 2026-07-28.
  - logging-set-level
  - tools-call-with-logging
  # The server has tools only.
  - completion-complete
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
