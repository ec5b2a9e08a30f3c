import type { Queryable } from "../../../../db/connection";
import type { RuleState } from "../../../model/states";
import type { RuleDefinition } from "../model/config";
import { functionName } from "./names";

/** How a stored rule stands to the table that has its table's name now. */
export interface TriggerHealth {
  name: string;
  definition: RuleDefinition;
  state: RuleState;
  /** By a live node. */
  declared: boolean;
  tableExists: boolean;
  /** This role may alter the table. */
  owned: boolean;
  installed: boolean;
  /** These two hold for the table and for all its partitions. */
  enabled: boolean;
  firesOnReplicated: boolean;
  /** A subscription writes to the table. Not looked up where the trigger fires on its rows. */
  subscribed: boolean;
  /** Another table that has the trigger. */
  leftOn: string | null;
  /** Of `select`. */
  missingColumns: string[];
  /** The cause of the gap that has not ended. */
  openGap: TriggerFault | null;
  readAt: Date;
}

export type TriggerFault = "trigger-missing" | "trigger-disabled" | "replication-skipped";

/** Why writes to the table do not fire the rule, if they do not. */
export function faultOf(health: TriggerHealth): TriggerFault | undefined {
  if (health.definition.when !== "async") return undefined;
  if (!health.tableExists && health.leftOn !== null) return undefined;
  if (!health.installed) return "trigger-missing";
  if (!health.enabled) return "trigger-disabled";
  return health.subscribed ? "replication-skipped" : undefined;
}

/** A test of whether a subscription writes to the table `c`, to a partition of it, or to its parent. */
export function isSubscribed(sql: Queryable): ReturnType<Queryable> {
  return sql`exists (
    select from pg_subscription_rel s
    where s.srrelid = c.oid or c.oid in (select pg_partition_ancestors(s.srrelid))
      or s.srrelid in (select pg_partition_ancestors(c.oid)))`;
}

/**
 * Nodes ask every second, so it reads the catalog by its indexes: pg_depend has one from a function to its triggers,
 * which pg_trigger lacks. It locks no table, and needs no right on one or on its schema.
 */
export async function readTriggerHealth(sql: Queryable, names: readonly string[]): Promise<TriggerHealth[]> {
  return sql<TriggerHealth[]>`
    select r.name, r.definition, r.state, now() as "readAt", t.*,
      exists (select from signalbox.node n
              where n.lease_until > now() and n.state <> 'lost' and n.declares -> 'rules' ? r.name) as declared,
      c.oid is not null as "tableExists", pg_has_role(c.relowner, 'usage') is true as owned,
      case when t."firesOnReplicated" or c.oid is null then false else ${isSubscribed(sql)} end as subscribed,
      to_json(array(
        select wanted from jsonb_array_elements_text(r.definition -> 'select') as wanted
        where c.oid is not null
          and not exists (select from pg_attribute where attrelid = c.oid and attname = wanted::name))) as "missingColumns",
      (select cause from signalbox.rule_gap g where g.rule = r.name and g.ended_at is null) as "openGap"
    from unnest(${names}::text[], ${names.map(functionName)}::text[]) as asked (name, function)
    join signalbox.rule r on r.name = asked.name
    left join lateral (
      select oid, relowner from pg_class
      where relname = (parse_ident(r.definition ->> 'table'))[2]::name and relkind in ('r', 'p')
        and relnamespace = (select oid from pg_namespace where nspname = (parse_ident(r.definition ->> 'table'))[1]::name)
      limit 1
    ) c on true,
    lateral (
      select bool_or(tgrelid = c.oid and tgparentid = 0) is true as installed,
        bool_and(tgenabled in ('O', 'A')) is true as enabled,
        bool_and(tgenabled = 'A') is true as "firesOnReplicated",
        min((pg_identify_object('pg_class'::regclass, tgrelid, 0)).identity)
          filter (where tgparentid = 0 and tgrelid is distinct from c.oid) as "leftOn"
      from pg_depend d join pg_trigger on pg_trigger.oid = d.objid
      where d.refclassid = 'pg_proc'::regclass and d.classid = 'pg_trigger'::regclass and d.refobjid = (
        select oid from pg_proc where proname = asked.function::name and pronamespace = 'signalbox'::regnamespace)
    ) t
    order by r.name`;
}
