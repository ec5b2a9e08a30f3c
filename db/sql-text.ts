// DDL takes no parameters, so names and text go into it quoted.

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** An escape string, which reads the same whatever a session's `standard_conforming_strings` says. */
export function quoteText(text: string): string {
  return `E'${text.replaceAll("\\", "\\\\").replaceAll("'", "''")}'`;
}
