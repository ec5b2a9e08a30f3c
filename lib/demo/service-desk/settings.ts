function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Start this config with "signalbox demo", which sets it.`);
  return value;
}

export const settings = {
  smtpUrl: required("DESK_SMTP_URL"),
  rotaUrl: required("DESK_ROTA_URL"),
  crmUrl: required("DESK_CRM_URL"),
  partnerUrl: required("DESK_PARTNER_URL"),
  supplierUrl: required("DESK_SUPPLIER_URL"),
  alertUrl: required("DESK_ALERT_URL"),
  alertMailbox: required("DESK_ALERT_MAILBOX"),
  hasReportsRole: Boolean(process.env.DESK_REPORTS_URL),
  reportsFolder: required("DESK_REPORTS_FOLDER"),
};
