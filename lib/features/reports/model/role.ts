export const NO_SETTING = "The config has no savedReports setting.";
export const NO_NODE = "No node is running, and only a node runs their SQL.";

export const SETTING = 'savedReports: { databaseUrl: { env: "REPORTS_URL" } }';

/** Makes a role that is fit for saved reports. */
export const ROLE_SQL = [
  "create role reports login password '…';",
  "grant usage on schema public to reports;",
  "grant select on public.sales, public.customer to reports;",
];

export const savedReportsOff = (reason: string): string => `Saved reports are off. ${reason}`;
