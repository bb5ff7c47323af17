package zun

// A Template describes a capsule to create. Zun refuses any field that it does not know.
type Template struct {
	Kind     string   `json:"kind"`
	Zone     string   `json:"availabilityZone,omitempty"`
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
}

// Metadata names a capsule and its owner.
type Metadata struct {
	Name  string `json:"name"`
	Owner Owner  `json:"labels"`
}

// Spec is what a capsule runs.
type Spec struct {
	RestartPolicy  string          `json:"restartPolicy,omitempty"`
	InitContainers []ContainerSpec `json:"initContainers,omitempty"`
	Containers     []ContainerSpec `json:"containers"`
	Volumes        []Volume        `json:"volumes,omitempty"`
}

// A ContainerSpec has no name: Zun would refuse a short one, and replace any other.
type ContainerSpec struct {
	Image      string            `json:"image"`
	PullPolicy string            `json:"imagePullPolicy,omitempty"`
	Command    []string          `json:"command,omitempty"`
	Args       []string          `json:"args,omitempty"`
	WorkDir    string            `json:"workDir,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	Ports      []Port            `json:"ports,omitempty"`
	Resources  Resources         `json:"resources,omitzero"`
	Mounts     []Mount           `json:"volumeMounts,omitempty"`
	Stdin      bool              `json:"stdin,omitempty"`
	TTY        bool              `json:"tty,omitempty"`
}

// A Port is opened in the capsule's security group.
type Port struct {
	Number   int32  `json:"containerPort"`
	Protocol string `json:"protocol,omitempty"`
}

// Resources has no limits: Zun enforces the memory request as one.
type Resources struct {
	Requests struct {
		Cores     float64 `json:"cpu,omitempty"`
		Mebibytes int64   `json:"memory,omitempty"`
	} `json:"requests"`
}

// A Mount puts a volume in a container.
type Mount struct {
	Volume string `json:"name"`
	Path   string `json:"mountPath"`
}

// A Volume is an existing Cinder volume. Some container must mount it.
type Volume struct {
	Name   string `json:"name"`
	Cinder struct {
		ID string `json:"volumeID"`
	} `json:"cinder"`
}
