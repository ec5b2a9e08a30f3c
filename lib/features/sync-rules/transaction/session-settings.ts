import type { Queryable } from "../../../../db/connection";
import { VALUE_FORMATS } from "../../rules";

/** What a write takes from its session. */
export interface SessionSettings {
  search_path: string;
  datestyle: string;
}

/**
 * Fixes the formats of values for the rest of a write's transaction. Given what it returned before, it also undoes
 * a rule's own SET: a row goes from one statement to the next as text, and its types by name.
 */
export async function fixSettings(tx: Queryable, earlier?: SessionSettings): Promise<SessionSettings> {
  const [{ search_path, datestyle }] = await tx<[SessionSettings]>`
    select count(set_config(key, value, true)),
      current_setting('search_path') as search_path, current_setting('datestyle') as datestyle
    from json_each_text(${JSON.stringify({ ...VALUE_FORMATS, ...earlier })}::text::json)`;
  return { search_path, datestyle };
}
