import { settings } from "./settings";

/** Asks the rota service for the address that reaches whoever is on call in a team. */
export async function onCallFor(team: string, signal: AbortSignal): Promise<string> {
  const response = await fetch(`${settings.rotaUrl}?team=${encodeURIComponent(team)}`, { signal });
  const text = await response.text();
  if (!response.ok) throw new Error(`The rota service answered ${response.status}: ${text}`);
  return text;
}
