import { buildFolder, removeBuild } from './build.ts';

/** Only names the folder: the first test that needs the program builds it. */
export default function setup(project) {
  project.provide('buildFolder', buildFolder());
  return () => removeBuild(buildFolder());
}
