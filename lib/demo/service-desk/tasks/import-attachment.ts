import { defineTask } from "signalbox";

const PAGES = 60;

export const importAttachment = defineTask({
  name: "import-attachment",
  queue: "imports",
  async run({ file }: { file: string }, ctx) {
    for (let page = 1; page <= PAGES; page++) {
      ctx.progress((100 * (page - 1)) / PAGES, `Page ${page} of ${file}`);
      await ctx.sleep("1s");
    }
    return { pages: PAGES };
  },
});
