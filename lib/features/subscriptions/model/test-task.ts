// Apart from the config's schema, which every worker would otherwise load at its start.

/** The built-in task that makes a report and mails it as a test. */
export const TEST_TASK = "signalbox.test-send";
