package cloud

// An InspectRequest asks what the node classes select, and what would stop a launch.
type InspectRequest struct {
	NodeClasses []NodeClass
	// Thorough also tries each permission. Without it, an inspection must be cheap enough for every minute.
	Thorough bool
}

// An Inspection shows in the conditions of pools and node classes.
type Inspection struct {
	Selections []Selection
	Findings   []Finding
}

// A Selection is something in the cloud that a node class resolves to.
type Selection struct {
	Kind     string // the list in the class's status that shows it, such as "subnets"
	ID       string
	Provider string
	Region   string
	Details  map[string]string
}

// A Finding is one thing that launches depend on, and whether it holds. Its text never holds a secret.
type Finding struct {
	Check   string // an open-ended code, such as "SUBNETS"
	Verdict Verdict
	Message string
	Remedy  string
	// Where it holds. NodeClass is set only if an edit of the class can mend it.
	Provider  string
	Region    string
	NodeClass string
}

// A Verdict says what a finding means for launches.
type Verdict string

const (
	Sound   Verdict = "Sound"
	Warning Verdict = "Warning" // machines can be launched and join, but something is lost or could not be checked
	Fault   Verdict = "Fault"   // they cannot
)
