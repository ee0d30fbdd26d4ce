/** This script compiles the sources into dist/, as ES modules and as CommonJS. `npm run lint` checks their types. */

import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

const tsc = (...flags) =>
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck", ...flags], { stdio: "inherit" });

rmSync("dist", { recursive: true, force: true });
tsc();
tsc("--module", "commonjs", "--moduleResolution", "node10", "--outDir", "dist/cjs");
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');
