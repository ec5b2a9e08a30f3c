import { transaction, type Queryable } from "../../db/connection";
import { takeLock } from "../../db/locks";
import { notify } from "../../db/notifications";
import { orm } from "../../db/orm";
import { catalogue } from "../../db/schema/catalogue";
import type { ConfigData } from "../model/config/config";
import { readOverrides } from "./overrides";
import { entriesOf, settingsOf, type Entry, type Settings } from "./settings";

/** Stores the config's data, which holds no secret, and records a deploy if the code or its name has changed. */
export async function publishCatalogue(
  sql: Queryable,
  config: ConfigData,
  codeVersion: string,
): Promise<void> {
  await transaction(sql, async (tx) => {
    await takeLock(tx, "catalogue");
    await tx`
      insert into signalbox.catalogue (kind, name, settings, code_version)
      select kind, name, settings, ${codeVersion}
      from jsonb_to_recordset(${JSON.stringify(entriesOf(config))}::text::jsonb) as e (kind text, name text, settings jsonb)
      on conflict (kind, name) do update set settings = excluded.settings, code_version = excluded.code_version`;
    await tx`
      insert into signalbox.deploy (code_version, release)
      select * from (values (${codeVersion}::text, ${config.release ?? null}::text)) as this
      except (select code_version, release from signalbox.deploy order by id desc limit 1)`;
    await notify(tx, "settings");
  });
}

export function readEntries(sql: Queryable): Promise<Entry[]> {
  return orm(sql).select().from(catalogue).orderBy(catalogue.kind, catalogue.name);
}

/** Every task, queue and pool that was ever published, with operators' changes applied. */
export async function readCatalogue(sql: Queryable): Promise<Settings> {
  const [entries, overrides] = await Promise.all([readEntries(sql), readOverrides(sql)]);
  return settingsOf(entries, overrides);
}
