import { url } from "@/components/api/url";
import { Providers } from "@/components/shell/providers";
import { THEME_COOKIE } from "@/components/shell/theme";
import { ROLE_HEADER } from "@/lib/server/access/model/session";
import type { Metadata } from "next";
import { cookies, headers } from "next/headers";
import type { ReactNode } from "react";
import "./globals.css";

// A static page would be cached under .next at run time, which may be inside a read-only node_modules.
export const dynamic = "force-dynamic";

export const metadata: Metadata = {
  title: { default: "Signalbox", template: "%s · Signalbox" },
  robots: { index: false },
  icons: { icon: url("/icon.svg") },
};

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = (await cookies()).get(THEME_COOKIE)?.value;
  const analyst = (await headers()).get(ROLE_HEADER) === "analyst";
  return (
    <html lang="en" data-theme={theme}>
      <body>
        <Providers analyst={analyst}>{children}</Providers>
      </body>
    </html>
  );
}
