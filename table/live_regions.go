package table

import (
	"context"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/gohfile/go-hfile/storage"
)

// maxAttempts bounds how often a directory is read again because HBase changed it meanwhile.
const maxAttempts = 5

// readLiveRegions sets Regions from the table's directory dir, which a running HBase may be changing. A split
// or merge that ends during the read can archive a region whose stores then look empty. It also leaves new
// regions, so the result counts only if the regions are the same afterwards.
func (t *Table) readLiveRegions(ctx context.Context, dir string) problems {
	var listingProblems problems
	regions, _ := t.readRegions(ctx, dir, &listingProblems)
	for range maxAttempts {
		p := listingProblems
		t.setRegions(t.chooseRegions(ctx, dir, slices.Clone(regions), &p), &p)

		listingProblems = nil
		current, _ := t.readRegions(ctx, dir, &listingProblems)
		if len(p) > 0 && len(listingProblems) > 0 {
			return p
		}
		if slices.EqualFunc(regions, current, func(a, b Region) bool { return a.EncodedName == b.EncodedName }) {
			return append(p, listingProblems...)
		}
		if len(listingProblems) > 0 {
			return listingProblems
		}
		regions = current
	}
	listingProblems.addf("the regions in %s changed during each of %d attempts to read them; read a snapshot", t.root.source.Locate(dir), maxAttempts)
	return listingProblems
}

// chooseRegions reads the stores of regions, and returns the live ones: the successors of each split and
// merge or, while those do not yet cover them, its parents.
func (t *Table) chooseRegions(ctx context.Context, dir string, regions []Region, p *problems) []Region {
	generations := splitGenerations(regions)
	storeProblems := map[string]problems{}
	// The oldest are read first. HBase archives a parent only after its successors have files of their own, so
	// a parent whose successors have none at a later time was read whole.
	for _, generation := range slices.Backward(generations) {
		found := make([]problems, len(generation))
		p.addEach(ctx, len(generation), func(i int, _ *problems) { t.readStores(ctx, dir, &generation[i], &found[i]) })
		for i, r := range generation {
			storeProblems[r.EncodedName] = found[i]
		}
	}
	unfinished := map[string]bool{}
	for age := 1; age < len(generations); age++ {
		for _, parent := range generations[age] {
			successors := findSuccessors(&parent, generations[:age])
			isCovered := len(storeProblems[parent.EncodedName]) == 0 && referToAllFiles(successors, &parent)
			if isCovered || slices.ContainsFunc(successors, hasOwnFile) || t.wereTruncated(ctx, dir, successors, p) {
				continue
			}
			for _, successor := range successors {
				unfinished[successor.EncodedName] = true
			}
		}
	}
	finished := slices.DeleteFunc(slices.Concat(generations...), func(r Region) bool { return unfinished[r.EncodedName] })
	live, _ := separateParents(finished)
	slices.SortFunc(live, compareStarts)
	for _, r := range live {
		*p = append(*p, storeProblems[r.EncodedName]...)
	}
	return live
}

// splitGenerations returns the regions that nothing has replaced, then their parents, and so on. Each
// generation is sorted by start key.
func splitGenerations(regions []Region) (generations [][]Region) {
	for len(regions) > 0 {
		var generation []Region
		generation, regions = separateParents(regions)
		slices.SortFunc(generation, compareStarts)
		generations = append(generations, generation)
	}
	return generations
}

// findSuccessors returns the regions of newer generations that overlap parent.
func findSuccessors(parent *Region, newer [][]Region) (successors []*Region) {
	for _, generation := range newer {
		first := sort.Search(len(generation), func(i int) bool { return startsBefore(parent.Start, generation[i].End) })
		for i := first; i < len(generation) && startsBefore(generation[i].Start, parent.End); i++ {
			successors = append(successors, &generation[i])
		}
	}
	return successors
}

// hasOwnFile reports whether the region has written a file, which proves that HBase has opened it.
func hasOwnFile(r *Region) bool {
	return slices.ContainsFunc(listFiles(r), func(f File) bool { return f.Target.Region == r.EncodedName })
}

func listFiles(regions ...*Region) (files []File) {
	for _, r := range regions {
		for _, store := range r.Stores {
			files = append(files, store.Files...)
		}
	}
	return files
}

// referToAllFiles reports whether each file of parent is the target of a reference or link in successors.
func referToAllFiles(successors []*Region, parent *Region) bool {
	targets := map[Target]bool{}
	for _, f := range listFiles(successors...) {
		targets[f.Target] = true
	}
	return !slices.ContainsFunc(listFiles(parent), func(f File) bool { return !targets[f.Target] })
}

// wereTruncated reports whether successors have no files although they were completed, as after truncate_region.
// HBase gives a successor a sequence id file only after all its references.
func (t *Table) wereTruncated(ctx context.Context, dir string, successors []*Region, p *problems) bool {
	if len(successors) == 0 || len(listFiles(successors...)) > 0 {
		return false
	}
	isSequenceIDFile := func(e storage.Entry) bool { return strings.HasSuffix(e.Name, ".seqid") }
	found, err := t.root.findFile(ctx, path.Join(dir, successors[0].EncodedName, editsDir), 0, isSequenceIDFile)
	p.add(err)
	return found != ""
}
