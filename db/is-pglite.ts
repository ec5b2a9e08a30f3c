import type { Queryable } from "./connection";

export async function isPglite(sql: Queryable): Promise<boolean> {
  return (await sql`select where version() ~* 'pglite|wasm32'`).length > 0;
}
