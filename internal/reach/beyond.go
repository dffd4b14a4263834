package reach

import "slices"

// Beyond returns what r has and other, which may be nil, lacks. A renamed or moved node is nothing new. A further or
// changed node that runs commands, touches files, calls out from code or has no fixed host is.
func (r *Reach) Beyond(other *Reach) *Reach {
	if r == nil {
		return &Reach{}
	}
	if other == nil {
		other = &Reach{}
	}
	calling := slices.DeleteFunc(slices.Clone(r.Code), func(c Code) bool { return !c.CallsOut })
	added := &Reach{
		Hosts:        missing(r.Hosts, other.Hosts, itself),
		SubWorkflows: missing(r.SubWorkflows, other.SubWorkflows, itself),
		NodeTypes:    missing(r.NodeTypes, other.NodeTypes, itself),
		Commands:     missing(r.Commands, other.Commands, itself),
		Files:        missing(r.Files, other.Files, itself),
		Writes:       missing(r.Writes, other.Writes, itself),
		Credentials: missing(r.Credentials, other.Credentials, func(c Credential) Credential {
			if c.ID != "" {
				c.Name = ""
			}
			return c
		}),
		Code:     surplus(calling, other.Code, func(c Code) Code { c.Node = ""; return c }),
		Triggers: surplus(r.Triggers, other.Triggers, func(t Trigger) Trigger { t.Node = ""; return t }),
		Marks:    surplus(r.Marks, other.Marks, func(m Mark) Mark { m.Node = ""; return m }),
	}
	// Where a node has a mark, the mark decides, not the name.
	marked := map[Mark]bool{}
	for _, mark := range r.Marks {
		marked[Mark{Kind: mark.Kind, Node: mark.Node}] = true
	}
	for _, kind := range []string{markCommand, markFile, markWrite} {
		list, _ := added.listOf(Mark{Kind: kind})
		if *list = slices.DeleteFunc(*list, func(name string) bool { return marked[Mark{Kind: kind, Node: name}] }); len(*list) == 0 {
			*list = nil
		}
	}
	for _, mark := range added.Marks {
		list, entry := added.listOf(mark)
		*list = append(*list, entry)
	}
	return added.tidy()
}

// listOf returns the list that a mark stands behind, and its entry there.
func (r *Reach) listOf(mark Mark) (list *[]string, entry string) {
	switch mark.Kind {
	case markFile:
		return &r.Files, mark.Node
	case markWrite:
		return &r.Writes, mark.Node
	case markHost:
		return &r.Hosts, AnyHost
	case markWorkflow:
		return &r.SubWorkflows, AnyWorkflow
	default:
		return &r.Commands, mark.Node
	}
}

func itself(s string) string { return s }

// missing returns the items whose key is not among the old ones.
func missing[T comparable](items, old []T, key func(T) T) (added []T) {
	had := map[T]bool{}
	for _, item := range old {
		had[key(item)] = true
	}
	for _, item := range items {
		if !had[key(item)] {
			added = append(added, item)
		}
	}
	return added
}

// surplus is missing with counting: each old item accounts for one new one, and first for one that is just like it.
func surplus[T comparable](items, old []T, key func(T) T) (added []T) {
	same := func(item T) T { return item }
	spare := map[T]int{}
	for _, item := range missing(old, items, same) {
		spare[key(item)]++
	}
	for _, item := range missing(items, old, same) {
		if spare[key(item)]--; spare[key(item)] < 0 {
			added = append(added, item)
		}
	}
	return added
}
