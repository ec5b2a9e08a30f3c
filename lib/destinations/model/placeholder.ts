/** A name in braces. A column's name may hold spaces and accents. */
export const PLACEHOLDER = /\{([^{}\r\n]{1,100})\}/g;

/** What a column's name is matched by. PostgreSQL folds `customerId` to `customerid`, and an analyst writes `customer_id`. */
export const loosely = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Those that every delivery has. Any other is a column of its row. */
export const OWN_PLACEHOLDERS = ["name", "filename", "id", "date", "time"];
