// Writes what cmake/ui.cmake embeds: node build.js FOLDER
import { mkdirSync, writeFileSync } from "node:fs";
import { argv } from "node:process";
import { viewPage, wholePage } from "./bundle.js";

const folder = argv[2];
const [view, dashboard] = await Promise.all([
  viewPage(),
  wholePage("src/dashboard/main.tsx", "vitrine"),
]);
mkdirSync(folder, { recursive: true });
writeFileSync(`${folder}/view.html`, view);
writeFileSync(`${folder}/dashboard.html`, dashboard.html);
writeFileSync(`${folder}/dashboard.policy`, dashboard.policy);
