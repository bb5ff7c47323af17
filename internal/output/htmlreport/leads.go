package htmlreport

const maxLeads = 4

// A lead is one of the gravest items, named beside the advice with a link to it.
type lead struct {
	Anchor     string
	Tone       tone
	Name, Text string
}

// gravest keeps only what stands in the way of a pass. It takes the leads with the gravest first.
func gravest(leads []lead) folded[lead] {
	count := 0
	for count < len(leads) && leads[count].Tone == leads[0].Tone && leads[0].Tone <= doubtful {
		count++
	}
	return firstOf(leads[:count], maxLeads)
}
