import type { Queryable } from "../../../../db/connection";
import type { JsonSchema } from "../../../model/config/payload-schema";

export async function readSchema(sql: Queryable, task: string): Promise<JsonSchema | undefined> {
  const [published] = await sql<{ schema: JsonSchema | null }[]>`
    select settings -> 'payloadSchema' as schema from signalbox.catalogue where kind = 'task' and name = ${task}::text`;
  return published?.schema ?? undefined;
}
