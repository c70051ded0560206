"""Small systems, as (preset, settings), whose bit errors corrupt a few per cent of the frames."""

GROUP_BYTES = {"rs544": 640, "rs272": 320, "rs128": 120, "pcie6": 250}  # of link data in one FEC codeword
SPRAY = {"routing.spread": "packet_spray"}
TREE = {"topology.gpus": 8, "topology.gpus_per_leaf": 3, "topology.spines": 2}

NOISY = {
    "crossbar": ("crossbar", {"topology.gpus": 8, "topology.planes": 3, "phy.ber": 6e-5}),
    "input_fifo": ("crossbar", {"topology.gpus": 8, "switch.architecture": "input_fifo", "phy.ber": 6e-5}),
    "fat_tree": ("fat-tree-1024", {**TREE, "phy.ber": 6e-5}),
    "fixed_frames": ("ualink-72", {"topology.gpus": 8, "phy.ber": 1.8e-3}),
    "sprayed_fixed_frames": ("ualink-72", {"topology.gpus": 8, "phy.ber": 1.8e-3, **SPRAY}),
    "sprayed_rack": ("gb200-nvl72", {"topology.gpus": 8, "phy.ber": 1.7e-3, **SPRAY}),
}
