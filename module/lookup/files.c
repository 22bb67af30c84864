// SPDX-License-Identifier: GPL-2.0
/* Telling files, inodes and superblocks from other memory, and naming them. */
#include <linux/fs.h>

#include "../compat/layouts.h"
#include "lookup.h"
#include "peek.h"

#define ELLIPSIS	"..."

bool sp_file_of_sb(unsigned long sb, struct sp_file *file)
{
	unsigned long list = sb + offsetof(struct super_block, s_list), bits;

	if (!sb || sp_peek_member(sp_peek_word(list), struct list_head, prev) != list)
		return false;
	bits = sp_peek_member(sb, struct super_block, s_blocksize_bits);
	if (bits < 9 || bits > 31 ||
	    sp_peek_member(sb, struct super_block, s_blocksize) != BIT(bits))
		return false;
	memset(file, 0, sizeof(*file));
	file->sb = sb;
	return true;
}

/* Every inode is the host of its own address_space, and little else points at itself so. */
static bool sp_is_inode(unsigned long inode)
{
	return inode && sp_peek_member(inode, struct inode, i_data.host) == inode &&
	       sp_peek_member(inode, struct inode, i_count) &&
	       sp_peek_member(inode, struct inode, i_mapping) &&
	       sp_peek_member(sp_peek_member(inode, struct inode, i_sb), struct super_block, s_op);
}

static unsigned long sp_inode_of_dentry(unsigned long dentry)
{
	return sp_peek_member(dentry, struct dentry, d_inode);
}

bool sp_file_of_inode(unsigned long inode, struct sp_file *file)
{
	unsigned long dentry;

	if (!sp_is_inode(inode))
		return false;
	dentry = sp_peek_member(inode, struct inode, i_dentry.first) -
		 offsetof(struct dentry, SP_DENTRY_ALIAS);
	file->file = 0;
	file->dentry = sp_inode_of_dentry(dentry) == inode ? dentry : 0;
	file->inode = inode;
	file->sb = sp_peek_member(inode, struct inode, i_sb);
	return true;
}

static bool sp_file_of_dentry(unsigned long dentry, struct sp_file *file)
{
	if (!sp_file_of_inode(sp_inode_of_dentry(dentry), file) ||
	    sp_peek_member(dentry, struct dentry, d_sb) != file->sb)
		return false;
	file->dentry = dentry;
	return true;
}

bool sp_file_of_file(unsigned long address, struct sp_file *file)
{
	unsigned long dentry = sp_peek_member(address, struct file, f_path.dentry);

	if (!sp_file_of_inode(sp_peek_member(address, struct file, f_inode), file) ||
	    !sp_is_inode(sp_inode_of_dentry(dentry)))
		return false;
	/* Under overlayfs the two can be of different layers. */
	if (sp_inode_of_dentry(dentry) == file->inode)
		file->dentry = dentry;
	file->file = address;
	return true;
}

static bool sp_file_of_any(unsigned long address, struct sp_file *file)
{
	/* One read turns away what is no address at all. */
	if (!sp_peek(&file->file, address, sizeof(long)))
		return false;
	return sp_file_of_file(address, file) || sp_file_of_inode(address, file) ||
	       sp_file_of_inode(address - offsetof(struct inode, i_data), file) ||
	       sp_file_of_dentry(address, file);
}

bool sp_file_on_stack(const struct sp_sleeper *sleeper, struct sp_file *file,
		      bool (*fits)(const struct sp_file *file))
{
	const unsigned long *word;

	sp_for_each_word(word, sleeper) {
		if ((long)*word < 0 && virt_addr_valid((void *)*word) &&
		    sp_file_of_any(*word, file) && fits(file))
			return true;
	}
	sp_for_each_word(word, sleeper) {
		if (sp_file_of_sb(*word, file) && fits(file))
			return true;
	}
	return false;
}

umode_t sp_file_type(const struct sp_file *file)
{
	return sp_peek_member(file->inode, struct inode, i_mode) & S_IFMT;
}

/* Puts the name of @dentry before @end, if there is @room. Returns its length, or 0. */
static unsigned long sp_prepend_name(unsigned long dentry, char *end, size_t room)
{
	unsigned long name, len;
	bool whole;

	/* A rename frees a long name after a grace period, and so does the end of a dentry. */
	rcu_read_lock();
	name = sp_peek_member(dentry, struct dentry, d_name.name);
	len = sp_peek_member(dentry, struct dentry, d_name.len);
	whole = len < room && (int)sp_peek_member(dentry, struct dentry, d_lockref.count) >= 0 &&
		sp_peek(end - len, name, len) && !memchr(end - len, '\0', len);
	smp_rmb();	/* the name must be unchanged after it was read */
	whole = whole && sp_peek_member(dentry, struct dentry, d_name.name) == name &&
		sp_peek_member(dentry, struct dentry, d_name.len) == len;
	rcu_read_unlock();
	return whole ? len : 0;
}

/* From the root of its file system. One that is too long, or changing, keeps its end. */
static void sp_file_path(unsigned long dentry, char *path)
{
	char *const end = path + SP_PATH_LEN - 1;
	unsigned long parent, len;
	char *start = end;

	*end = '\0';
	while ((parent = sp_peek_member(dentry, struct dentry, d_parent)) != dentry) {
		len = sp_prepend_name(dentry, start, start - path - strlen(ELLIPSIS));
		if (!len) {
			start -= strlen(ELLIPSIS);
			memcpy(start, ELLIPSIS, strlen(ELLIPSIS));
			break;
		}
		start -= len + 1;
		*start = '/';
		dentry = parent;
	}
	if (start == end)
		*--start = '/';
	memmove(path, start, end + 1 - start);
}

void sp_file_describe(const struct sp_file *file, struct sp_found *found)
{
	unsigned long type = sp_peek_member(file->sb, struct super_block, s_type);
	struct sp_awaited *row = &found->row;

	row->inode = sp_peek_member(file->inode, struct inode, i_ino);
	row->fs_device = sp_peek_member(file->sb, struct super_block, s_dev);
	if (S_ISBLK(sp_file_type(file)))
		row->block_device = sp_peek_member(file->inode, struct inode, i_rdev);
	else if (sp_peek_member(file->sb, struct super_block, s_bdev))
		row->block_device = row->fs_device;
	sp_peek_text(row->fs_type, sp_peek_member(type, struct file_system_type, name),
		     sizeof(row->fs_type));
	sp_peek_text(row->fs_id, file->sb + offsetof(struct super_block, s_id), sizeof(row->fs_id));
	if (file->dentry)
		sp_file_path(file->dentry, found->path);
}
