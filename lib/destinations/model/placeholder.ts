/** A name in braces. A column's name may hold spaces and accents. */
export const PLACEHOLDER = /\{([^{}\r\n]{1,100})\}/g;

export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Those that every delivery has. Any other is a column of its row. */
export const OWN_PLACEHOLDERS = ["name", "filename", "id", "date", "time"];
