import { and, isNull, notInArray } from "drizzle-orm";
import { transaction, type Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { orm } from "../../../db/orm";
import { alertChannel, alertSettings } from "../../../db/schema/alerts";
import type { ConfigData } from "../../model/config/config";
import { alertSettingsOf, type AlertSettings, type Channel } from "./model/config";

export interface StoredChannel {
  definition: Channel;
  /** It comes from the config, and not from the console. */
  declared: boolean;
}

export interface Setup extends AlertSettings {
  channels: StoredChannel[];
  /** Where links lead, if that is known. */
  consoleUrl: string | null;
}

/** The config that was published last decides. Its channel takes the place of an added one of the same name. */
export async function publishAlerts(
  sql: Queryable,
  config: Pick<ConfigData, "alerts" | "deliveries">,
): Promise<void> {
  const { channels } = config.alerts;
  const [settings, names] = [alertSettingsOf(config), channels.map(({ name }) => name)];
  await transaction(sql, async (tx) => {
    // First, since its row lock lets one publisher through at a time.
    await orm(tx)
      .insert(alertSettings)
      .values({ settings })
      .onConflictDoUpdate({ target: alertSettings.single, set: { settings } });
    await orm(tx)
      .delete(alertChannel)
      .where(and(isNull(alertChannel.addedBy), notInArray(alertChannel.name, names)));
    await tx`
      insert into signalbox.alert_channel as c (name, definition)
      select definition ->> 'name', definition from jsonb_array_elements(${JSON.stringify(channels)}::text::jsonb) definition
      on conflict (name) do update set definition = excluded.definition, added_by = null, tried_at = null, error = null
      where c.definition <> excluded.definition or c.added_by is not null`;
    await notify(tx, "changes");
  });
}

/** One statement, since every process asks each second. */
export async function readSetup(sql: Queryable): Promise<Setup> {
  const [{ settings, ...rest }] = await sql<
    [{ settings: AlertSettings | null } & Omit<Setup, keyof AlertSettings>]
  >`
    select (select settings from signalbox.alert_settings) as settings,
      (select coalesce(json_agg(json_build_object('definition', definition, 'declared', added_by is null) order by name), '[]')
       from signalbox.alert_channel) as channels,
      coalesce(
        (select settings ->> 'publicUrl' from signalbox.catalogue where kind = 'engine'),
        (select url from signalbox.console_address)) as "consoleUrl"`;
  return { guards: [], allowHosts: [], ...settings, ...rest };
}
