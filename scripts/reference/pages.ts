import { commandsPage } from "./commands-page";
import { configPage } from "./config-page";
import type { Page } from "./markdown";
import { routesPage } from "./routes-page";

export type Reference = Record<"config" | "routes" | "commands", Page>;

export async function reference(): Promise<Reference> {
  return { config: configPage(), routes: await routesPage(), commands: await commandsPage() };
}
