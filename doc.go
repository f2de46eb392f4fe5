// Package whittle is the root of an assembly superoptimizer. The command is in cmd/whittle,
// and docs/design.md maps the packages.
package whittle
