const ZONES = ["UTC", "Europe/London", "America/New_York", "Asia/Kolkata", "Australia/Sydney"];

/**
 * Subscriptions to import. Without `due` they have 1,440 times of day in five zones, all three or four days off, so
 * that nothing falls due by itself.
 */
export function csv(count: number, url: string, due?: Date): string {
  const weekday = (new Date().getUTCDay() + 4) % 7;
  const rows = Array.from({ length: count }, (_, n) => {
    const schedule = due
      ? `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *,UTC`
      : `${n % 60} ${Math.floor(n / 60) % 24} * * ${weekday},${ZONES[(n % 7) % 5]}`;
    return `Report ${n},${schedule},report,"{""branch"":${n}}",webhook,${url},latest,15m,false`;
  });
  return ["name,cron,timezone,task,params,type,to,catchUp,deadline,paused", ...rows].join("\n");
}
